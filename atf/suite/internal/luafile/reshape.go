package luafile

import (
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// batch is how many statements or table fields one function may hold.
const batch = 64

// A reshaper prepares a syntax tree for the library's compiler, which recurses
// without a limit and searches all of a function's constants for each new one.
// That makes a generated list of 100,000 programs take minutes, so long runs of
// statements and the fields of large tables move into functions of their own.
type reshaper struct {
	depth int
	// varargs says that "..." is defined in the function being walked.
	varargs bool
	// tooDeep is a line where the nesting passed the limit, or 0.
	tooDeep int
}

func (r *reshaper) enter(node ast.PositionHolder) bool {
	if r.depth++; r.depth > maxNesting && r.tooDeep == 0 {
		r.tooDeep = max(node.Line(), 1)
	}
	return r.tooDeep == 0
}

func (r *reshaper) block(statements []ast.Stmt) []ast.Stmt {
	for i, statement := range statements {
		r.statement(statement)
		if assignment, ok := statement.(*ast.AssignStmt); ok && len(assignment.Lhs) > 1 {
			statements[i] = throughTemporaries(assignment)
		}
	}
	if len(statements) <= batch || r.tooDeep != 0 {
		return statements
	}
	return r.divide(statements)
}

func (r *reshaper) divide(statements []ast.Stmt) []ast.Stmt {
	var reshaped []ast.Stmt
	for group := range slices.Chunk(statements, batch) {
		for len(group) > 0 {
			n := 0
			for n < len(group) && movable(group[n]) {
				n++
			}
			if n == 0 {
				reshaped, group = append(reshaped, group[0]), group[1:]
				continue
			}
			call := &ast.FuncCallStmt{Expr: r.callOf(group[:n:n])}
			reshaped, group = append(reshaped, at(call, group[0])), group[n:]
		}
	}
	return reshaped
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

// movable tells a statement that neither jumps nor declares a name for those after it.
func movable(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.FuncCallStmt, *ast.AssignStmt:
		return true
	case *ast.IfStmt:
		return every(s.Then, movable) && every(s.Else, movable)
	}
	return false
}

// callOf returns "(function(...) BODY end)(...)".
func (r *reshaper) callOf(body []ast.Stmt) *ast.FuncCallExpr {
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

func (r *reshaper) statement(statement ast.Stmt) {
	defer func() { r.depth-- }()
	if !r.enter(statement) {
		return
	}
	switch s := statement.(type) {
	case *ast.AssignStmt:
		r.expressions(s.Lhs...)
		r.expressions(s.Rhs...)
	case *ast.LocalAssignStmt:
		r.expressions(s.Exprs...)
	case *ast.FuncCallStmt:
		r.expressions(s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.WhileStmt:
		r.expressions(s.Condition)
		s.Stmts = r.block(s.Stmts)
	case *ast.RepeatStmt:
		r.expressions(s.Condition)
		s.Stmts = r.block(s.Stmts)
	case *ast.IfStmt:
		r.expressions(s.Condition)
		s.Then, s.Else = r.block(s.Then), r.block(s.Else)
	case *ast.NumberForStmt:
		r.expressions(s.Init, s.Limit, s.Step)
		s.Stmts = r.block(s.Stmts)
	case *ast.GenericForStmt:
		r.expressions(s.Exprs...)
		s.Stmts = r.block(s.Stmts)
	case *ast.FuncDefStmt:
		r.expressions(s.Name.Func, s.Name.Receiver, s.Func)
	case *ast.ReturnStmt:
		r.expressions(s.Exprs...)
	}
}

// expressions may replace the elements of a slice that is passed whole.
func (r *reshaper) expressions(exprs ...ast.Expr) {
	for i, expr := range exprs {
		if expr == nil {
			continue
		}
		if r.enter(expr) {
			r.operands(expr)
		}
		if table, ok := expr.(*ast.TableExpr); ok && isLargeAndFixed(table) && r.tooDeep == 0 {
			exprs[i] = r.fill(table)
		}
		r.depth--
	}
}

func (r *reshaper) operands(expr ast.Expr) {
	switch x := expr.(type) {
	case *ast.AttrGetExpr:
		r.expressions(x.Object, x.Key)
	case *ast.TableExpr:
		for _, field := range x.Fields {
			pair := []ast.Expr{field.Key, field.Value}
			r.expressions(pair...)
			field.Key, field.Value = pair[0], pair[1]
		}
	case *ast.FuncCallExpr:
		r.expressions(x.Func, x.Receiver)
		r.expressions(x.Args...)
	case *ast.LogicalOpExpr:
		r.expressions(x.Lhs, x.Rhs)
	case *ast.RelationalOpExpr:
		r.expressions(x.Lhs, x.Rhs)
	case *ast.StringConcatOpExpr:
		r.expressions(x.Lhs, x.Rhs)
	case *ast.ArithmeticOpExpr:
		r.expressions(x.Lhs, x.Rhs)
	case *ast.UnaryMinusOpExpr:
		r.expressions(x.Expr)
	case *ast.UnaryNotOpExpr:
		r.expressions(x.Expr)
	case *ast.UnaryLenOpExpr:
		r.expressions(x.Expr)
	case *ast.FunctionExpr:
		outer := r.varargs
		r.varargs = x.ParList.HasVargs
		x.Stmts = r.block(x.Stmts)
		r.varargs = outer
	}
}

// isLargeAndFixed tells a large constructor whose last field yields just one value.
func isLargeAndFixed(table *ast.TableExpr) bool {
	if len(table.Fields) <= batch {
		return false
	}
	switch table.Fields[len(table.Fields)-1].Value.(type) {
	case *ast.FuncCallExpr, *ast.Comma3Expr:
		return false
	}
	return true
}

// fill returns an expression that builds the table by assignments.
func (r *reshaper) fill(table *ast.TableExpr) ast.Expr {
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
	call := r.callOf(r.divide(body))
	call.AdjustRet = true
	return call
}
