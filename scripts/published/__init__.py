"""The tables and figures of the README and docs/, computed from results/."""
