"""What people run: the watcher, its alerts, the audit, the web service and the command line."""
