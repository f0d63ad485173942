"""A folder for each feature, with its logic, prompts and sections."""
