GROUP = "Mode choice"
