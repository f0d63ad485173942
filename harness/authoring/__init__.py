"""Help with making an evaluation: drafts, dataset tools and skills for a coding assistant."""
