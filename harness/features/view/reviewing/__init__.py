"""The screens on which people label a run, settle their disagreements and correct its ground truth."""
