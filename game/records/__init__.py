"""Stored formats: replays, the ledger, settings, challenge codes and exports."""
