package lessons

import "io/fs"

// ReadText reads a file as a course's are read: in any letter case and encoding,
// and within MaxFileBytes. Messages call the folder dir.
func ReadText(files fs.FS, dir, name string) (string, error) {
	f, err := folder{files, dir}.read(name)
	return f.text, err
}

// ReadSettings reads a TOML file likewise. keys lists the settings, for a message.
func ReadSettings[T any](files fs.FS, dir, name, keys string) (settings T, err error) {
	f, err := folder{files, dir}.read(name)
	if err != nil {
		return settings, err
	}
	return decode[T](f, keys)
}
