package explain

func quit(int) {}
