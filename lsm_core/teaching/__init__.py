"""What the lessons show: experiments on the synthetic example, and small made-up data for single algorithms."""
