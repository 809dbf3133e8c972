"""For plugin authors: trying a criterion, checking a component, and starting a package."""
