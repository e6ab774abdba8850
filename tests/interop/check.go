// Checks checkpoints and proofs with Go's sumdb packages, which share no code with this project.
// It reads one JSON case a line, and answers each with "ok" or the reason for refusing it.
package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type testCase struct {
	Key        string
	Checkpoint string
	Entries    [][]byte    // the checkpoint must be of these
	Older      string      // or it must extend this checkpoint,
	Hashes     []tlog.Hash // by this consistency proof
	Proof      string      // or else this is a whole .tlog-proof file
}

func open(key, signed string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	// ParseTree expects the checksum database's own origin.
	return tlog.ParseTree([]byte("go.sum database tree" + strings.TrimPrefix(opened.Text, verifier.Name())))
}

func checkEntries(tree tlog.Tree, entries [][]byte) error {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	for n, entry := range entries {
		hashes, err := tlog.StoredHashes(int64(n), entry, reader)
		if err != nil {
			return err
		}
		stored = append(stored, hashes...)
	}
	root, err := tlog.TreeHash(int64(len(entries)), reader)
	if err != nil || tree != (tlog.Tree{N: int64(len(entries)), Hash: root}) {
		return errors.New("another tree")
	}
	return nil
}

func checkProof(key, file string) error {
	head, signed, _ := strings.Cut(file, "\n\n")
	lines := strings.Split(head, "\n")
	tree, err := open(key, signed)
	if err != nil {
		return err
	}
	entry, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra "))
	if err != nil {
		return err
	}
	index, err := strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64)
	if err != nil {
		return err
	}
	proof := make(tlog.RecordProof, len(lines[3:]))
	for n, line := range lines[3:] {
		if proof[n], err = tlog.ParseHash(line); err != nil {
			return err
		}
	}
	return tlog.CheckRecord(proof, tree.N, tree.Hash, index, tlog.RecordHash(entry))
}

func check(c testCase) error {
	if c.Proof != "" {
		return checkProof(c.Key, c.Proof)
	}
	tree, err := open(c.Key, c.Checkpoint)
	if err != nil {
		return err
	}
	if c.Older == "" {
		return checkEntries(tree, c.Entries)
	}
	older, err := open(c.Key, c.Older)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Hashes, tree.N, tree.Hash, older.N, older.Hash)
}

func main() {
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var c testCase
		if err := input.Decode(&c); err != nil {
			panic(err)
		}
		if err := check(c); err != nil {
			fmt.Printf("%q\n", err)
		} else {
			fmt.Println("ok")
		}
	}
}
