package luafile

import "github.com/yuin/gopher-lua/ast"

// A rewriter walks a syntax tree and applies the changes in rewrite.go. It also
// limits nesting, since the library's compiler recurses without a limit.
type rewriter struct {
	depth int
	// varargs says that "..." is defined in the function being walked.
	varargs bool
	// tooDeepLine is a line where the nesting passed the limit, or 0.
	tooDeepLine int
}

func (r *rewriter) enter(node ast.PositionHolder) bool {
	if r.depth++; r.depth > maxNesting && r.tooDeepLine == 0 {
		r.tooDeepLine = max(node.Line(), 1)
	}
	return r.tooDeepLine == 0
}

func (r *rewriter) block(statements []ast.Stmt) []ast.Stmt {
	for i, statement := range statements {
		if r.enter(statement) {
			statements[i] = r.statement(statement)
		}
		r.depth--
	}
	if len(statements) <= maxPerFunction || r.tooDeepLine != 0 {
		return statements
	}
	return r.splitBlock(statements)
}

func (r *rewriter) statement(statement ast.Stmt) ast.Stmt {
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

func (r *rewriter) list(exprs []ast.Expr) {
	for i := range exprs {
		r.each(&exprs[i])
	}
}

func (r *rewriter) each(exprs ...*ast.Expr) {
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

func (r *rewriter) expression(expr ast.Expr) ast.Expr {
	switch x := expr.(type) {
	case *ast.AttrGetExpr:
		r.each(&x.Object, &x.Key)
	case *ast.TableExpr:
		for _, field := range x.Fields {
			r.each(&field.Key, &field.Value)
		}
		if canSplit(x) {
			return r.splitTable(x)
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
		return concatenationCall(x)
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
