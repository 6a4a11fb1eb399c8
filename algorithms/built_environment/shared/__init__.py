"""Parts of dialogs that several tools of the group have."""
