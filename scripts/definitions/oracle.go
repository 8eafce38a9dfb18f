// For each file named on stdin, prints one JSON line: its definitions as [name, code] pairs, by go/parser.
package main

import (
	"bufio"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"os"
	"strings"
)

func main() {
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		file, err := parser.ParseFile(token.NewFileSet(), paths.Text(), nil, 0)
		if err != nil {
			panic(err)
		}
		pairs := [][]string{{"top-level", file.Name.Name}}
		add := func(name string, node any) {
			var code strings.Builder
			// With no positions, the printer lays out equal trees alike.
			printer.Fprint(&code, token.NewFileSet(), node)
			pairs = append(pairs, []string{name, code.String()})
		}
		for _, declaration := range file.Decls {
			if function, is := declaration.(*ast.FuncDecl); is {
				owner := ""
				if function.Recv != nil {
					owner = strings.Trim(types.ExprString(function.Recv.List[0].Type), "*") + "."
				}
				add(owner+function.Name.Name, function)
				continue
			}
			for _, spec := range declaration.(*ast.GenDecl).Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, spec)
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						add(name.Name, spec)
					}
				}
			}
		}
		json.NewEncoder(os.Stdout).Encode(pairs)
	}
}
