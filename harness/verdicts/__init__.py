"""What a judge is asked, and how its replies become a verdict."""
