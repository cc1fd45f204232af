"""A small object detector, with its data, training and scoring."""
