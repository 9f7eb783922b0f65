"""Work that waits in SQL: messages, notifications, confirmations and leases."""
