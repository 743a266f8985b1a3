:- module(planlog_printing, [op_trees/2]).
:- encoding(utf8).

/** <module> From normal arguments back to the shortest term that spells them

The inverse of term_forms.pl. A string is printed as an atom, and prose(String) in double quotes.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(objects).

%!  op_trees(+Steps:list, -Trees:list) is det.
%
%   Each step is [Op, Arguments]. A tree is [Kind, Value, Parts], with the kinds of Python's Term.

op_trees(Steps, Trees) :-
    maplist(op_tree, Steps, Trees).

op_tree([Name, Arguments], Tree) :-
    atom_string(Op, Name),
    object_members(Arguments, Members),
    once(op_term(Op, Members, Term)),
    tree(Term, Tree).

op_term(sync_remote, Members, sync_remote(Term)) :-
    has(Members, ["op":leaf(Op)]),
    findall(Name, ( member(Key, ["remote", "branch"]), has(Members, [Key:leaf(Name)]) ), Names),
    (   Names == []
    ->  Action = Op
    ;   atom_string(Functor, Op),
        Action =.. [Functor|Names]
    ),
    (   has(Members, ["hooks":leaf(Hooks)])
    ->  ( memberchk(Hooks-Option, [true-"hooks", false-"no_hooks"]) -> true ; Option = hooks(Hooks) ),
        Term = op(Action, [Option])
    ;   Term = Action
    ).
op_term(run, Members, run(Term)) :-
    has(Members, ["command":leaf(Argv)]),
    findall(Option, run_option(Members, Option), Options),
    ( Options == [] -> Term = Argv ; Term = command(Argv, Options) ).
op_term(index, Members, index(S))        :- has(Members, ["scope":scope(S)]).
op_term(delete, Members, delete(P))      :- has(Members, ["path":leaf(P)]).
op_term(edit, Members, edit(T, C))       :- has(Members, ["target":place(T), "content":content(C)]).
op_term(create, Members, create(P, C))   :- has(Members, ["path":leaf(P), "content":content(C)]).
op_term(read, Members, read(T))          :- has(Members, ["source":place(T)]).
op_term(search, Members, search(P, S))   :- has(Members, ["pattern":prose(P), "scope":scope(S)]).
op_term(locate, Members, locate(S))      :- has(Members, ["symbol":symbol(S)]).
op_term(diff, Members, diff(L, R))       :- has(Members, ["left":side(L), "right":side(R)]).
op_term(validate, Members, validate(F))  :- has(Members, ["spec":fingerprint(F)]).
op_term(delegate, Members, delegate(T, C)) :- has(Members, ["task":prose(T), "caps":capabilities(C)]).
op_term(tool, Members, tool(N, T, V)) :-
    has(Members, ["name":leaf(N), "target":leaf(T)]),
    ( has(Members, ["value":data(live, V)]) -> true ; V = null ).

% For each Key:Form, the value of Key is printed by Form, whose last argument is the term.
has(_, []).
has(Members, [Key:Form|Wanted]) :-
    memberchk(Key:Value, Members),
    Form =.. [Name|Arguments],
    Goal =.. [Name, Value|Arguments],
    once(Goal),
    has(Members, Wanted).

object_has(Object, Wanted) :-
    object_members(Object, Members),
    has(Members, Wanted).

run_option(Members, cwd(P)) :- has(Members, ["cwd":leaf(P)]).
run_option(Members, timeout(S)) :- has(Members, ["timeout":leaf(S)]).
run_option(Members, env(Name, Value)) :-
    memberchk("env":Environment, Members),
    object_members(Environment, Variables),
    member(Name:V, Variables),
    leaf(V, Value).
run_option(Members, write(Path)) :-
    has(Members, ["write":leaf(Paths)]),
    member(Path, Paths).
run_option(Members, Option) :-
    has(Members, ["network":leaf(Network)]),
    ( Network == true -> Option = "network" ; Option = network(Network) ).

leaf({"expr": E}, expr(Term)) :- !, expression(E, Term).
leaf(Values, Terms) :- is_list(Values), !, maplist(leaf, Values, Terms).
leaf(Value, Value).

prose(Value, Term) :- ( string(Value) -> Term = prose(Value) ; leaf(Value, Term) ).

scope("all", "all").
scope({"path": "all"}, path("all")).
scope({"path": P}, Path) :- leaf(P, Path).

place(Place, match(P, O)) :- object_has(Place, ["path":leaf(P), "match":prose(O)]).
place(Place, lines(P, From, To)) :- object_has(Place, ["path":leaf(P), "lines":leaf([From, To])]).
place({"span": S}, span(Span)) :- ( S = {"expr": _} -> leaf(S, Span) ; dict("source_span", leaf, S, Span) ).
place({"ref": S}, ref(Symbol)) :- symbol(S, Symbol).
place({"path": P}, Path) :- leaf(P, Path).

symbol({"name": N}, Name) :- !, leaf(N, Name).
symbol(Object, Dict) :- dict("symbol_ref", leaf, Object, Dict).

content({"expr": E}, Term) :- leaf({"expr": E}, Term).
content({Key: T}, Term) :- atom_string(Form, Key), prose(T, Text), Term =.. [Form, Text].
content(Text, prose(Text)).

side({"revision": R}, revision(Revision)) :- revision(R, Revision).
side(Place, Term) :- place(Place, Term).

revision({"remote": [N, B]}, remote(Name, Branch)) :- !, leaf([N, B], [Name, Branch]).
revision({Key: V}, Term) :- Key \== "expr", !, atom_string(Form, Key), leaf(V, Value), Term =.. [Form, Value].
revision(Value, Term) :- leaf(Value, Term).

fingerprint({"fingerprint": F}, Term) :- leaf(F, Term).

capabilities(Values, Terms) :- maplist(capability, Values, Terms).

capability(Text, tool(Name)) :- string(Text), !, sub_string(Text, 5, _, 1, Name).
capability(Value, Term) :- leaf(Value, Term).

expression({"input": Name}, input(Name)).
expression({"field": [E, Key]}, field(Inner, Key)) :- expression(E, Inner).
expression({"literal": V}, literal(Value)) :- data(V, inert, Value).
expression({"list": Es}, list(Items)) :- maplist(expression, Es, Items).
expression({"object": Object}, object(Pairs)) :- pairs(Object, "-", expression, Pairs).

data({"expr": E}, live, Term) :- !, leaf({"expr": E}, Term).
data(Values, Mode, Terms) :- is_list(Values), !, maplist(datum(Mode), Values, Terms).
data(Object, Mode, Dict) :- dict("data", datum(Mode), Object, Dict), !.
data(Value, _, Term) :- prose(Value, Term).

datum(Mode, Value, Term) :- data(Value, Mode, Term).

dict(Tag, Form, Object, dict(Tag, Pairs)) :- pairs(Object, ":", Form, Pairs).

pairs(Object, Sign, Form, Pairs) :-
    object_members(Object, Members),
    maplist(pair(Sign, Form), Members, Pairs).

pair(Sign, Form, Key:Value, pair(Sign, Key, Term)) :-
    once(call(Form, Value, Term)).

tree(Text, ["name", Text, []]) :- string(Text), !.
tree(prose(Text), ["text", Text, []]) :- !.
tree(Items, ["list", "", Trees]) :- is_list(Items), !, maplist(tree, Items, Trees).
tree(Constant, ["number", Constant, []]) :- atomic(Constant), !.
tree(dict(Tag, Pairs), ["dict", Tag, Trees]) :- !, maplist(tree, Pairs, Trees).
tree(pair(Sign, Key, Value), ["pair", Sign, Trees]) :- !, maplist(tree, [Key, Value], Trees).
tree(Term, ["compound", Name, Trees]) :-
    Term =.. [Functor|Arguments],
    atom_string(Functor, Name),
    maplist(tree, Arguments, Trees).
