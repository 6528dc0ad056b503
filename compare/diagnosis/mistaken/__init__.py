"""Known mistakes in everything but (m_N, S_N): a table for each quantity that they spoil."""
