"""What a model is told before it answers: facts on the data, and for a small model, worked examples."""
