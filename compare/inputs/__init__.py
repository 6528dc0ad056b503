"""Readers for what users bring: tables, claims, traces, models and code."""
