"""What people see in a terminal: plain text and progress bars."""
