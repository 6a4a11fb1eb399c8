GROUP = "Travel times and accessibility"
