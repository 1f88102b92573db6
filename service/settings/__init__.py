"""Settings, their parsers, and destinations."""

from service.settings.loading import AUDIT_KEYS, PREFIX, READERS, AuditSettings, Settings, load_settings

__all__ = ["AUDIT_KEYS", "PREFIX", "READERS", "AuditSettings", "Settings", "load_settings"]
