"""Reading and printing the spellings of a plan. What an op and its arguments mean is left to the knowledge base."""
