package sniff

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// decode returns a sample's whole lines as UTF-8, and its encoding as catalog.FileLayout names it.
func decode(sample []byte, whole bool) (text, encoding string, err error) {
	if isUTF16(sample) {
		if encoding = "utf-16"; sample[0] == 0xfe {
			encoding = "utf-16be"
		}
		if sample, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(sample); err != nil {
			return "", "", fmt.Errorf("decode UTF-16: %w", err)
		}
	}
	if bytes.IndexByte(sample, 0) >= 0 {
		return "", "", errors.New("it holds zero bytes, so it is not text in UTF-8, UTF-16 or Latin-1; save it as UTF-8 CSV, JSON Lines or Parquet")
	}
	if !whole {
		end := bytes.LastIndexAny(sample, "\r\n")
		if end < 0 {
			return "", "", fmt.Errorf("it has no line break in its first %d bytes; write one record on each line", len(sample))
		}
		sample = sample[:end+1]
	}
	sample = bytes.TrimPrefix(sample, []byte("\ufeff"))
	if utf8.Valid(sample) {
		return string(sample), encoding, nil
	}
	// What Windows calls Latin-1 has the euro sign and curly quotes in place of control characters.
	encoding = "latin-1"
	var decoded strings.Builder
	for _, b := range sample {
		if b >= 0x80 && b < 0xa0 {
			encoding = "windows-1252"
		}
		decoded.WriteRune(charmap.Windows1252.DecodeByte(b))
	}
	return decoded.String(), encoding, nil
}

// isUTF16 looks for a byte-order mark, or for a little-endian start with two ASCII characters.
func isUTF16(sample []byte) bool {
	return bytes.HasPrefix(sample, []byte{0xff, 0xfe}) || bytes.HasPrefix(sample, []byte{0xfe, 0xff}) ||
		len(sample) >= 4 && sample[0] != 0 && sample[1] == 0 && sample[2] != 0 && sample[3] == 0
}
