package statement

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"payrecon/reconcile"
)

// File is one export. Name, Size and SavedAt together tell whether it has been read before.
type File struct {
	Name    string
	Size    int64
	SavedAt time.Time
	// Period, if set, is what the file is known to cover, such as the day in a daily report's name.
	Period reconcile.Window
	// Open may be called several times. An archive that is no io.ReaderAt is held in memory.
	Open func() (io.ReadCloser, error)

	// touched tells of a change that kept the size and the time of saving, where the system records one.
	touched int64
	// rank is the file's place in the order of saving.
	rank int
}

// Source returns all the files that there are now. It is asked anew for every listing and look-up.
type Source func(ctx context.Context) ([]File, error)

// Path is the Source of a file or glob on disk, which starts from dir unless it is absolute.
func Path(dir, pattern string) Source {
	// Only the part of the pattern that follows its plain folders is a glob, and dir never is.
	root, glob := filepath.Split(filepath.Clean(pattern))
	for strings.ContainsAny(root, "*?[") {
		parent, folder := filepath.Split(filepath.Clean(root))
		root, glob = parent, folder+"/"+glob
	}
	if !filepath.IsAbs(root) {
		root = filepath.Join(dir, root)
	}
	root = filepath.Clean(root)
	return func(ctx context.Context) ([]File, error) {
		files, err := Glob(os.DirFS(root), glob)(ctx)
		if err != nil {
			return nil, fmt.Errorf("folder %s: %w", root, err)
		}
		return files, nil
	}
}

// Glob is the Source of the files that match a pattern. It fails if none does.
func Glob(fsys fs.FS, pattern string) Source {
	return func(context.Context) ([]File, error) {
		names := []string{pattern}
		if _, err := fs.Stat(fsys, pattern); err != nil {
			if names, err = fs.Glob(fsys, pattern); err != nil {
				return nil, err
			}
		}
		var files []File
		for _, name := range names {
			if isLitter(name) && name != pattern {
				continue
			}
			info, err := fs.Stat(fsys, name)
			if err != nil {
				return nil, err
			}
			if info.Mode().IsRegular() {
				open := func() (io.ReadCloser, error) { return fsys.Open(name) }
				files = append(files, File{Name: name, Size: info.Size(), SavedAt: info.ModTime(), Open: open, touched: changeTime(info)})
			}
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("no file matches %q; check path, and that the folder can be read", pattern)
		}
		return files, nil
	}
}

// isLitter is true of hidden files, and of the lock that Excel keeps beside an open workbook.
func isLitter(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$")
}

func (f *File) identity() string {
	return fmt.Sprintf("%s %d %d", f.Name, f.Size, f.SavedAt.UnixNano())
}

func (f *File) version() string { return fmt.Sprintf("%s %d", f.identity(), f.touched) }
