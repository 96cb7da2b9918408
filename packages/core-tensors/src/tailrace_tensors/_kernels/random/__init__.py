"""Random numbers. Each op is a source of bits joined to a distribution."""
