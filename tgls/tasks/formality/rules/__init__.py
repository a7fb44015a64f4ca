"""Informal and formal English, by rule. No models."""
