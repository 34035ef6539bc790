"""Holland's schemata."""
