package luafile

import (
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// maxPerFunction is how many statements or table fields one function may hold.
// The library's compiler searches all of a function's constants for each new
// one, so a list of 100,000 programs in one function would take minutes.
const maxPerFunction = 64

// splitBlock moves runs of statements into functions of their own.
func (r *rewriter) splitBlock(statements []ast.Stmt) []ast.Stmt {
	var rewritten []ast.Stmt
	for group := range slices.Chunk(statements, maxPerFunction) {
		for len(group) > 0 {
			n := 0
			for n < len(group) && movable(group[n]) {
				n++
			}
			if n == 0 {
				rewritten, group = append(rewritten, group[0]), group[1:]
				continue
			}
			call := &ast.FuncCallStmt{Expr: r.callOf(group[:n:n])}
			rewritten, group = append(rewritten, at(call, group[0])), group[n:]
		}
	}
	return rewritten
}

// throughTemporaries evaluates all of a multiple assignment's values before it
// assigns any. The compiler does not, so that "a, b = b, a" would lose a.
func throughTemporaries(s *ast.AssignStmt) ast.Stmt {
	values := at(&ast.LocalAssignStmt{Exprs: s.Rhs}, s)
	var fields, variables []ast.Stmt
	for i, target := range s.Lhs {
		name := "(value " + strconv.Itoa(i) + ")"
		values.Names = append(values.Names, name)
		single := at(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{at(&ast.IdentExpr{Value: name}, s)}}, s)
		if _, ok := target.(*ast.IdentExpr); ok {
			variables = append(variables, single) // These go last, since a key may use one.
		} else {
			fields = append(fields, single)
		}
	}
	return at(&ast.DoBlockStmt{Stmts: slices.Concat([]ast.Stmt{values}, fields, variables)}, s)
}

// movable reports whether a statement means the same inside a new function:
// it neither jumps nor declares a local.
func movable(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.FuncCallStmt, *ast.AssignStmt:
		return true
	case *ast.IfStmt:
		return !slices.ContainsFunc(slices.Concat(s.Then, s.Else), func(s ast.Stmt) bool { return !movable(s) })
	}
	return false
}

// callOf returns "(function(...) BODY end)(...)".
func (r *rewriter) callOf(body []ast.Stmt) *ast.FuncCallExpr {
	function := at(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: r.varargs}, Stmts: body}, body[0])
	call := at(&ast.FuncCallExpr{Func: function}, body[0])
	if r.varargs {
		call.Args = []ast.Expr{at(&ast.Comma3Expr{}, body[0])}
	}
	return call
}

// at gives a new node the line of an old one.
func at[N ast.PositionHolder](node N, old ast.PositionHolder) N {
	node.SetLine(old.Line())
	node.SetLastLine(old.Line())
	return node
}

// canSplit reports whether a table constructor is large and its last field yields just one value.
func canSplit(table *ast.TableExpr) bool {
	if len(table.Fields) <= maxPerFunction {
		return false
	}
	switch last := table.Fields[len(table.Fields)-1].Value.(type) {
	case *ast.FuncCallExpr:
		return last.AdjustRet
	case *ast.Comma3Expr:
		return false
	}
	return true
}

// splitTable returns an expression that builds the table by assignments.
func (r *rewriter) splitTable(table *ast.TableExpr) ast.Expr {
	const name = "(table)" // No source can spell it.
	variable := at(&ast.IdentExpr{Value: name}, table)
	body := []ast.Stmt{at(&ast.LocalAssignStmt{Names: []string{name}, Exprs: []ast.Expr{at(&ast.TableExpr{}, table)}}, table)}
	index := 0
	for _, field := range table.Fields {
		key := field.Key
		if key == nil {
			index++
			key = at(&ast.NumberExpr{Value: strconv.Itoa(index)}, field.Value)
		}
		target := at(&ast.AttrGetExpr{Object: variable, Key: key}, field.Value)
		body = append(body, at(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{field.Value}}, field.Value))
	}
	body = append(body, at(&ast.ReturnStmt{Exprs: []ast.Expr{variable}}, table))
	call := r.callOf(r.splitBlock(body))
	call.AdjustRet = true
	return call
}

// concatenateName names the local that holds [evaluation.concatenate].
const concatenateName = "(concatenation)"

// concatenationCall turns "a .. b" into a call. The library's instruction has no
// limit on length, and doubling a string exhausts memory between two checks.
func concatenationCall(x *ast.StringConcatOpExpr) ast.Expr {
	// The last argument keeps a call in b from yielding more than one value.
	args := []ast.Expr{x.Lhs, x.Rhs, at(&ast.NilExpr{}, x)}
	return at(&ast.FuncCallExpr{Func: at(&ast.IdentExpr{Value: concatenateName}, x), Args: args, AdjustRet: true}, x)
}

// bindConcatenation returns a chunk that, called with the function for "..", returns the original chunk as a function.
func bindConcatenation(chunk []ast.Stmt) []ast.Stmt {
	return []ast.Stmt{
		&ast.LocalAssignStmt{Names: []string{concatenateName}, Exprs: []ast.Expr{&ast.Comma3Expr{}}},
		&ast.ReturnStmt{Exprs: []ast.Expr{&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: chunk}}},
	}
}
