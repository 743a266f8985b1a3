:- module(planlog_term_forms, [term_arguments/2]).
:- encoding(utf8).

/** <module> From an op as a term to its arguments in the JSON spelling

Most clauses are expanded from the templates of shapes.pl while this file loads. Those that are written out read more
than their templates say.

Nothing is refused here. A part that has none of the known forms is handed on as it is, and the check of shapes
reports it. A tagged dict arrives as 'Dict'(Tag, Object), and `A - B`, `A : B` or `A = B` as 'Pair'(Sign, A, B, Text).
*/

:- use_module(objects).
:- use_module('../ops', [op_arity/2]).
:- use_module(shapes).

%!  term_arguments(+Term, -Arguments) is semidet.
%
%   Fails unless Term has the name and arity of an op.

term_arguments(sync_remote(Written), Arguments) :-
    !,
    ( Written = op(Action, Options), is_list(Options) -> true ; unwrapped(op, Written, Action), Options = [] ),
    sync_action(Action, Members, Rest),
    each(Options, sync_option, Rest),
    members_object(Members, Arguments).
term_arguments(delegate(T, C), {"task": Task, "caps": Capabilities}) :-
    !,
    wrapped_leaf(task, T, Task),
    unwrapped(caps, C, Written),
    ( is_list(Written) -> each(Written, wrapped_leaf(tool), Capabilities) ; leaf(Written, Capabilities) ).
term_arguments(Term, Arguments) :-
    op_form(Term, Arguments).

%   op_form(+Term, -Arguments) is semidet.
%   form(+Term, -Shape, -Object) is nondet.

:- dynamic op_form/2, form/3.

% Of a shape's templates, the last is the most particular. What lacks an outer wrapper is left to the shorthand.
expand :-
    forall(( template(Shape, Template),
             ( Template = optional(Call) -> true ; Call = Template ),
             reader(Call, Shape, [Term], Members, [], Goal)
           ),
           (   (   is_list(Members)
               ->  members_object(Members, Object), Body = Goal
               ;   Body = (Goal, members_object(Members, Object))
               ),
               (   op_arity(Shape, _)
               ->  asserta((op_form(Term, Object) :- Body, !))
               ;   asserta((form(Term, Shape, Object) :- Body))
               )
           )),
    compile_predicates([op_form/2, form/3]).

%   reader(+Template, +Shape, -Terms, -Members, ?Rest, -Goal) is semidet.
%
%   Goal reads Terms, which are one argument or the two of a tuple.

reader(Key, Shape, Terms, [Key:Value|Rest], Rest, value(Inner, Term, Value)) :-
    string(Key),
    !,
    key_shape(Shape, Key, Inner),
    ( shape(Inner, tuple(_)) -> Terms = [_, _], Term = Terms ; Terms = [Term] ).
reader(optional(Call), Shape, [Term], Members, Rest, Goal) :-
    !,
    Call =.. [Name, Template],
    reader(Template, Shape, [Inner], Members, Rest, Read),
    ( Name == path -> Inner = Term, Goal = Read ; Goal = (unwrapped(Name, Term, Inner), Read) ).
reader([_|_], Op, [Term], Members, Rest, options(Term, Op, Members, Rest)) :-
    !.
reader(Call, Shape, [Term], Members, Rest, Goal) :-
    Call =.. [Name|Templates],
    \+ memberchk(Name, [dict, either]),
    readers(Templates, Shape, Terms, Members, Rest, Goal),
    Term =.. [Name|Terms].

readers([], _, [], Rest, Rest, true).
readers([Template|Templates], Shape, Terms, Members, Rest, (Goal, Goals)) :-
    reader(Template, Shape, Own, Members, Later, Goal),
    ( Own = [Term] -> Terms = [Term|Others] ; Own = [Left, Right], Terms = [Left, Right|Others] ),
    readers(Templates, Shape, Others, Later, Rest, Goals).

value(_, Text, Text) :- string(Text), !.
value(path, Term, Path) :- !, wrapped_leaf(path, Term, Path).
value(data, Term, Value) :- !, data(live, Term, Value).
value(span, Term, Span) :- !, dict("source_span", Term, Span).
value(Shape, Term, Symbol) :-
    memberchk(Shape, [symbol, symbols]),
    !,
    unwrapped(symbol_ref, Term, Inner),
    dict("symbol_ref", Inner, Symbol).
value(Shape, literal(Term), Text) :- ( Shape == phrase ; admits(Shape, file_text) ), !, leaf(Term, Text).
value(Shape, Written, Object) :-
    ( Term = Written ; wrapped(Written, Term) ),
    form(Term, Form, Object),
    admits(Shape, Form),
    !.
value(_, Term, Leaf) :- leaf(Term, Leaf).

admits(Shape, Shape) :- !.
admits(Shape, Form) :- shape(Shape, choice(Forms)), memberchk(Form, Forms).

% These say by themselves what they are, so their wrapper may be dropped.
wrapped(symbol_ref(S), ref(S)).
wrapped('Dict'("symbol_ref", O), ref('Dict'("symbol_ref", O))).
wrapped('Dict'("source_span", O), span('Dict'("source_span", O))).
wrapped(Term, revision(Term)) :- form(Term, Form, _), admits(revision, Form).

% An option that may be repeated is gathered into one member.
options(Terms, Op, Members, Rest) :-
    is_list(Terms),
    each(Terms, option_member(Op), Found),
    findall(Key, ( option(Op, Option), compound(Option), arg(1, Option, each(Key)) ), Keys),
    gathered(Keys, Found, Own),
    followed(Own, Rest, Members).

followed([], Rest, Rest).
followed([Member|Own], Rest, [Member|Members]) :-
    followed(Own, Rest, Members).

option_member(Op, Term, Member) :-
    option(Op, Option),
    option_member(Option, Op, Term, Member),
    !.
option_member(_, Other, option:Other).

option_member(Option, Op, Term, Member) :-
    ( atom(Option) -> Name = Option, atom_string(Name, Slot) ; Option =.. [Name, Slot] ),
    (   string(Term)
    ->  atom(Option), Term == Slot, Member = Slot:true
    ;   compound(Term), compound_name_arguments(Term, Name, Arguments),
        ( Slot = each(Key) -> true ; Key = Slot ),
        key_shape(Op, Key, Inner),
        shape(Inner, Definition),
        option_value(Slot, Definition, Inner, Arguments, Member)
    ).

option_value(each(Key), mapping(Item), _, [Name, Term], each(Key, Entry:Value)) :-
    ( Name = 'Spelled'(Constant, Entry), atom(Constant) -> true ; Entry = Name ),
    value(Item, Term, Value).
option_value(each(Key), set(Item), _, [Term], each(Key, Value)) :-
    value(Item, Term, Value).
option_value(Key, _, Shape, [Term], Key:Value) :-
    string(Key),
    value(Shape, Term, Value).

gathered([], Members, Members).
gathered([Key|Keys], Found, Members) :-
    items_of(Found, Key, Items, Others),
    (   Items == []
    ->  Members = Rest
    ;   ( Items = [_:_|_] -> members_object(Items, Value) ; Value = Items ),
        Members = [Key:Value|Rest]
    ),
    gathered(Keys, Others, Rest).

items_of([], _, [], []).
items_of([Member|Members], Key, Items0, Others0) :-
    ( Member = each(Key, Item) -> Items0-Others0 = [Item|Items]-Others ; Items0-Others0 = Items-[Member|Others] ),
    items_of(Members, Key, Items, Others).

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

sync_action(Action, ["op":Op, "remote":Remote|Members], Rest) :-
    compound(Action),
    compound_name_arguments(Action, Name, [R|Others]),
    memberchk(Name-Op, [fetch-"fetch", pull-"pull", push-"push"]),
    (   Others == [] -> Members = Rest
    ;   Others = [tag(T)] -> leaf(T, Tag), Members = ["tag":Tag|Rest]
    ;   Others = [B], leaf(B, Branch), Members = ["branch":Branch|Rest]
    ),
    !,
    leaf(R, Remote).
sync_action(Action, ["op":Op|Rest], Rest) :-
    leaf(Action, Op).

sync_option("hooks", "hooks":true) :- !.
sync_option("no_hooks", "hooks":false) :- !.
sync_option(hooks(H), "hooks":Hooks) :- !, leaf(H, Hooks).
sync_option(Other, option:Other).

dict(Tag, Term, Value) :-
    (   Term = 'Dict'(Written, Object),
        memberchk(Written, [Tag, "_", ""])
    ->  each_value(Object, leaf, Value)
    ;   leaf(Term, Value)
    ).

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

:- expand.
