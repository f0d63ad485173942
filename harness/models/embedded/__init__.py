"""The embedded model: fetched, converted once to GGUF, and served in process by llama.cpp."""
