"""Acting on other libraries."""
