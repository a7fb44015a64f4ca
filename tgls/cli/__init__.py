"""Arguments and printing. Heavy imports happen on demand."""
