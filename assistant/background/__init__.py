"""The work that runs beside the channels: reminders, routines, the books folders and backups."""
