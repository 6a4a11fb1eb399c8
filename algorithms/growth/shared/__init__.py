"""Parts of dialogs and styles that several tools of the group have."""
