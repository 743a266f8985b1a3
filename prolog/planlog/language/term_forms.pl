:- module(planlog_term_forms, [term_arguments/2]).
:- encoding(utf8).

/** <module> From an op as a term to its arguments in the JSON spelling

Nothing is refused here. A part that has none of the known forms is handed on as it is, and the check of shapes
reports it. A tagged dict arrives as 'Dict'(Tag, Object), and `A - B`, `A : B` or `A = B` as 'Pair'(Sign, A, B, Text).
*/

:- use_module(objects).

%!  term_arguments(+Term, -Arguments) is semidet.
%
%   Fails unless Term has the name and arity of an op.

term_arguments(sync_remote(Written), Arguments) :-
    ( Written = op(Action, Options), is_list(Options) -> true ; unwrapped(op, Written, Action), Options = [] ),
    sync_action(Action, Members, Rest),
    each(Options, sync_option, Rest),
    members_object(Members, Arguments).
term_arguments(run(Written), Arguments) :-
    (   Written = command(Command, Options), is_list(Options)
    ->  true
    ;   unwrapped(command, Written, Command), Options = []
    ),
    wrapped_leaf(argv, Command, Argv),
    run_options(Options, Variables, Paths, Single),
    members_object(Variables, Environment),
    ( Paths == [] -> Later = Single ; Later = ["write":Paths|Single] ),
    ( Variables == [] -> Members = Later ; Members = ["env":Environment|Later] ),
    members_object(["command":Argv|Members], Arguments).
term_arguments(index(S), {"scope": Scope}) :-
    scope(S, Scope).
term_arguments(delete(P), {"path": Path}) :-
    wrapped_leaf(path, P, Path).
term_arguments(edit(T, C), {"target": Place, "content": Content}) :-
    unwrapped(target, T, Target),
    place(Target, Place),
    content(C, Content).
term_arguments(create(P, C), {"path": Path, "content": Content}) :-
    wrapped_leaf(path, P, Path),
    content(C, Content).
term_arguments(read(S), {"source": Place}) :-
    unwrapped(source, S, Source),
    place(Source, Place).
term_arguments(search(P, S), {"pattern": Pattern, "scope": Scope}) :-
    wrapped_leaf(pattern, P, Pattern),
    scope(S, Scope).
term_arguments(locate(S), {"symbol": Symbol}) :-
    symbol(S, Symbol).
term_arguments(diff(L, R), {"left": Left, "right": Right}) :-
    side(L, Left),
    side(R, Right).
term_arguments(validate(S), {"spec": Fingerprint}) :-
    unwrapped(spec, S, Spec),
    wrapped_leaf(fingerprint, Spec, Fingerprint).
term_arguments(delegate(T, C), {"task": Task, "caps": Capabilities}) :-
    wrapped_leaf(task, T, Task),
    unwrapped(caps, C, Written),
    ( is_list(Written) -> each(Written, wrapped_leaf(tool), Capabilities) ; leaf(Written, Capabilities) ).
term_arguments(tool(N, T, V), {"name": Name, "target": Target, "value": Value}) :-
    leaf(N, Name),
    leaf(T, Target),
    data(live, V, Value).

unwrapped(Name, Term, Inner) :-
    ( compound(Term), compound_name_arguments(Term, Name, [Inner]) -> true ; Inner = Term ).

wrapped_leaf(_, Text, Text) :- string(Text), !.
wrapped_leaf(Name, Term, Leaf) :-
    unwrapped(Name, Term, Inner),
    leaf(Inner, Leaf).

leaf(Text, Text) :- string(Text), !.
leaf(expr(E), {"expr": Expression}) :- !, expression(E, Expression).
leaf(Items, Leaves) :- is_list(Items), !, each(Items, leaf, Leaves).
leaf(Term, Term).

sync_action(Action, ["op":Op|Members], Rest) :-
    (   sync_form(Action, Op, Named)
    ->  named_leaves(Named, Members, Rest)
    ;   leaf(Action, Op),
        Members = Rest
    ).

sync_form(fetch(R),    "fetch", ["remote":R]).
sync_form(fetch(R, B), "fetch", ["remote":R, "branch":B]).
sync_form(pull(R),     "pull",  ["remote":R]).
sync_form(pull(R, B),  "pull",  ["remote":R, "branch":B]).
sync_form(push(R),     "push",  ["remote":R]).
sync_form(push(R, B),  "push",  ["remote":R, "branch":B]).

named_leaves([], Rest, Rest).
named_leaves([Key:Term|Named], [Key:Leaf|Members], Rest) :-
    leaf(Term, Leaf),
    named_leaves(Named, Members, Rest).

sync_option("hooks", "hooks":true) :- !.
sync_option("no_hooks", "hooks":false) :- !.
sync_option(hooks(H), "hooks":Hooks) :- !, leaf(H, Hooks).
sync_option(Other, option:Other).

run_options([], [], [], []).
run_options([Option|Options], Variables0, Paths0, Single0) :-
    (   Option = env(Name, V)
    ->  leaf(V, Value),
        ( Name = 'Spelled'(Constant, Key), atom(Constant) -> true ; Key = Name ),
        Variables0-Paths0-Single0 = [Key:Value|Variables]-Paths-Single
    ;   Option = write(P)
    ->  wrapped_leaf(path, P, Path),
        Variables0-Paths0-Single0 = Variables-[Path|Paths]-Single
    ;   run_option(Option, Member),
        Variables0-Paths0-Single0 = Variables-Paths-[Member|Single]
    ),
    run_options(Options, Variables, Paths, Single).

run_option(cwd(P), "cwd":Path) :- !, wrapped_leaf(path, P, Path).
run_option(timeout(S), "timeout":Seconds) :- !, leaf(S, Seconds).
run_option("network", "network":true) :- !.
run_option(network(N), "network":Network) :- !, leaf(N, Network).
run_option(Other, option:Other).

scope(Written, Scope) :-
    unwrapped(scope, Written, Inner),
    ( Inner = path(P) -> leaf(P, Path), Scope = {"path": Path} ; leaf(Inner, Scope) ).

place(path(P), {"path": Path}) :- !, leaf(P, Path).
place(match(P, O), {"path": Path, "match": Old}) :- !, wrapped_leaf(path, P, Path), leaf(O, Old).
place(lines(P, F, T), {"path": Path, "lines": Lines}) :- !, wrapped_leaf(path, P, Path), leaf([F, T], Lines).
place(span(S), {"span": Span}) :- !, dict("source_span", S, Span).
place(ref(S), {"ref": Symbol}) :- !, symbol(S, Symbol).
place(symbol_ref(S), Place) :- !, place(ref(S), Place).
place(Dict, Place) :- Dict = 'Dict'("symbol_ref", _), !, place(ref(Dict), Place).
place(Dict, Place) :- Dict = 'Dict'("source_span", _), !, place(span(Dict), Place).
place(Term, Leaf) :- leaf(Term, Leaf).

symbol(Written, Symbol) :-
    unwrapped(symbol_ref, Written, Inner),
    dict("symbol_ref", Inner, Symbol).

dict(Tag, Term, Value) :-
    (   Term = 'Dict'(Written, Object),
        memberchk(Written, [Tag, "_", ""])
    ->  each_value(Object, leaf, Value)
    ;   leaf(Term, Value)
    ).

content(Written, Content) :-
    unwrapped(content, Written, Inner),
    (   content_form(Inner, Key, T)
    ->  wrapped_leaf(literal, T, Text),
        Content = {Key: Text}
    ;   wrapped_leaf(literal, Inner, Content)
    ).

content_form(insert_before(T), "insert_before", T).
content_form(insert_after(T),  "insert_after",  T).
content_form(instruction(T),   "instruction",   T).

side(revision(R), {"revision": Revision}) :- !, ( revision(R, Revision) -> true ; leaf(R, Revision) ).
side(R, {"revision": Revision}) :- revision(R, Revision), !.
side(Term, Place) :- place(Term, Place).

revision(committed(S), {"committed": Sha}) :- leaf(S, Sha).
revision(branch(N), {"branch": Name}) :- leaf(N, Name).
revision(remote(N, B), {"remote": Names}) :- leaf([N, B], Names).

expression(input(Name), {"input": Name}) :- !.
expression(field(E, Key), {"field": [Inner, Key]}) :- !, expression(E, Inner).
expression(literal(V), {"literal": Value}) :- !, data(inert, V, Value).
expression(list(Es), {"list": Items}) :- is_list(Es), !, each(Es, expression, Items).
expression(object(Pairs), {"object": Object}) :-
    each(Pairs, entry, Members),
    !,
    members_object(Members, Object).
expression(Term, Term).

entry('Pair'(_, Written, E, _), Key:Expression) :-
    ( Written = 'Spelled'(_, Key) -> true ; string(Written), Key = Written ),
    expression(E, Expression).

% JSON has no compound terms, so f(A, B) is the object {"f": [A, B]}. Inside literal/1, expr/1 is one of them.
data(_, Term, Term) :- ( atomic(Term) ; Term = 'Spelled'(_, _) ), !.
data(live, expr(E), {"expr": Expression}) :- !, expression(E, Expression).
data(Mode, Items, Values) :- is_list(Items), !, each(Items, data(Mode), Values).
data(Mode, 'Dict'(_, Object), Value) :- !, each_value(Object, data(Mode), Value).
data(Mode, 'Pair'(Sign, A, B, _), {Sign: Values}) :- !, each([A, B], data(Mode), Values).
data(Mode, Term, {Key: Values}) :-
    compound_name_arguments(Term, Name, Arguments),
    atom_string(Name, Key),
    each(Arguments, data(Mode), Values).

each([], _, []).
each([Term|Terms], Form, [Value|Values]) :-
    call(Form, Term, Value),
    each(Terms, Form, Values).

each_value(Object, Form, Translated) :-
    object_members(Object, Members),
    each(Members, member_value(Form), Values),
    members_object(Values, Translated).

member_value(Form, Key:Term, Key:Value) :-
    call(Form, Term, Value).
