"""The Learn page: each lesson's words and controls. `lsm_core.teaching` computes what they show."""
