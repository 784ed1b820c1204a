package luafile

import "github.com/yuin/gopher-lua/ast"

// A reshaper walks a syntax tree and prepares it for the library's compiler,
// which recurses without a limit and searches all of a function's constants for
// each new one. That makes a generated list of 100,000 programs take minutes,
// so long blocks and large tables are spread over many functions.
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
		if r.enter(statement) {
			statements[i] = r.statement(statement)
		}
		r.depth--
	}
	if len(statements) <= batch || r.tooDeep != 0 {
		return statements
	}
	return r.divide(statements)
}

func (r *reshaper) statement(statement ast.Stmt) ast.Stmt {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		r.list(s.Lhs)
		r.list(s.Rhs)
		if len(s.Lhs) > 1 {
			return throughTemporaries(s)
		}
	case *ast.LocalAssignStmt:
		r.list(s.Exprs)
	case *ast.FuncCallStmt:
		r.each(&s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = r.block(s.Stmts)
	case *ast.WhileStmt:
		r.each(&s.Condition)
		s.Stmts = r.block(s.Stmts)
	case *ast.RepeatStmt:
		r.each(&s.Condition)
		s.Stmts = r.block(s.Stmts)
	case *ast.IfStmt:
		r.each(&s.Condition)
		s.Then, s.Else = r.block(s.Then), r.block(s.Else)
	case *ast.NumberForStmt:
		r.each(&s.Init, &s.Limit, &s.Step)
		s.Stmts = r.block(s.Stmts)
	case *ast.GenericForStmt:
		r.list(s.Exprs)
		s.Stmts = r.block(s.Stmts)
	case *ast.FuncDefStmt:
		r.each(&s.Name.Func, &s.Name.Receiver)
		r.expression(s.Func)
	case *ast.ReturnStmt:
		r.list(s.Exprs)
	}
	return statement
}

func (r *reshaper) list(exprs []ast.Expr) {
	for i := range exprs {
		r.each(&exprs[i])
	}
}

func (r *reshaper) each(exprs ...*ast.Expr) {
	for _, expr := range exprs {
		if *expr == nil {
			continue
		}
		if r.enter(*expr) {
			*expr = r.expression(*expr)
		}
		r.depth--
	}
}

func (r *reshaper) expression(expr ast.Expr) ast.Expr {
	switch x := expr.(type) {
	case *ast.AttrGetExpr:
		r.each(&x.Object, &x.Key)
	case *ast.TableExpr:
		for _, field := range x.Fields {
			r.each(&field.Key, &field.Value)
		}
		if isLargeAndFixed(x) {
			return r.fill(x)
		}
	case *ast.FuncCallExpr:
		r.each(&x.Func, &x.Receiver)
		r.list(x.Args)
	case *ast.LogicalOpExpr:
		r.each(&x.Lhs, &x.Rhs)
	case *ast.RelationalOpExpr:
		r.each(&x.Lhs, &x.Rhs)
	case *ast.StringConcatOpExpr:
		r.each(&x.Lhs, &x.Rhs)
		return asCall(x)
	case *ast.ArithmeticOpExpr:
		r.each(&x.Lhs, &x.Rhs)
	case *ast.UnaryMinusOpExpr:
		r.each(&x.Expr)
	case *ast.UnaryNotOpExpr:
		r.each(&x.Expr)
	case *ast.UnaryLenOpExpr:
		r.each(&x.Expr)
	case *ast.FunctionExpr:
		outer := r.varargs
		r.varargs = x.ParList.HasVargs
		x.Stmts = r.block(x.Stmts)
		r.varargs = outer
	}
	return expr
}
