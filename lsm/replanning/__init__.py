"""Going on from an earlier plan: starts that are partial or outdated, pinned values, and few changes."""
