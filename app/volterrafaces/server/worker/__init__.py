"""The process that trains and tidies up."""
