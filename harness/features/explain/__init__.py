"""`--explain`: a model's account of why rows failed, cut down to what code can verify."""
