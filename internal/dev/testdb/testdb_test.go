package testdb

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestEachDatabaseIsEmptyAndIsDropped(t *testing.T) {
	t.Parallel()
	urls := make([]string, 3)
	t.Run("group", func(t *testing.T) {
		for i := range urls {
			t.Run("create the same table", func(t *testing.T) {
				t.Parallel()
				urls[i] = Postgres(t)
				if err := execute(urls[i], "CREATE TABLE orders (id int)"); err != nil {
					t.Error(err)
				}
			})
		}
	})
	for _, url := range urls {
		if execute(url, "SELECT 1") == nil {
			t.Error("a database outlived its test")
		}
	}
}

func TestServerGoesWithAKilledProcess(t *testing.T) {
	const childVariable = "PAYRECON_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		s, err := Start()
		if err != nil {
			t.Fatal(err)
		}
		defer s.Stop()
		fmt.Println(s.dir, s.URL)
		time.Sleep(time.Minute)
		return
	}
	t.Parallel()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	output, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	var dir, url string
	if _, err := fmt.Fscanln(bufio.NewReader(output), &dir, &url); err != nil {
		t.Fatal(err)
	}
	if err := execute(url, "SELECT 1"); err != nil {
		t.Error(err)
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if execute(url, "SELECT 1") == nil {
		t.Error("the server still answers")
	}
}
