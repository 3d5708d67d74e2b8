"""Learning from solved threads: answers for staff to save, solved tags, and threads to keep."""
