"""Run folders, the queue of trainers, and the process that serves models."""
