GROUP = "Transit"
