"""One file or folder for each service of the API. Each is handed the parts that it uses."""
