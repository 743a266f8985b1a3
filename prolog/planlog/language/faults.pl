:- module(planlog_faults, [worded_faults/4]).
:- encoding(utf8).

/** <module> Put the faults of a plan in their places

Loaded only when a plan has one.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, nth0/3, reverse/2]).
:- use_module(messages).
:- use_module(objects).
:- use_module(order, [indexed/2, slot/3]).

%!  worded_faults(+Faults:list, +Spelling:string, +Plan:pair, -Worded:list) is det.
%
%   Plan is Ids-Arguments. Each of Worded is worded(Kind, Message, Hint, Step, Way), where Way leads from the plan to
%   the culprit: by keys and indices in JSON, and inside an op's term by the indices of its parts. A way that ends
%   in [Key] means the key itself. One fault more than Python shows is enough for it to say that there are more.

worded_faults(Faults, Spelling, Ids-Arguments, Worded) :-
    ( length(Shown, 201), append(Shown, _, Faults) -> true ; Shown = Faults ),
    indexed(Ids, Names),
    indexed(Arguments, Written),
    atom_string(Style, Spelling),
    maplist(placed(Style, Names, Written), Shown, Worded).

placed(Style, Names, _, at(Way, Owner, Reason), worded(Kind, Message, Hint, Step, Way)) :-
    ( Owner == none -> Step = null ; Step = Owner ),
    message(Reason, about(Style, Names, [], null), Kind, Message, Hint).
placed(Style, Names, Written, argument(Step, At, Culprit, Reason), worded(Kind, Message, Hint, Step, Way)) :-
    Way = ["steps", Step, "args"|Inner],
    (   Style == term
    ->  slot(Step, Written, Term),
        once(( found(Term, Culprit, Inner) ; found_around(Term, Culprit, Inner) ; Inner = [] ))
    ;   reverse(At, Down),
        maplist(json_turn, Down, Inner)
    ),
    message(Reason, about(Style, Names, At, Culprit), Kind, Message, Hint).

json_turn(key(Key), [Key]) :- !.
json_turn(Turn, Turn).

% Translation keeps the parts of a term that it does not rebuild, so the culprit is still one of them.
found(Term, Culprit, []) :-
    same_term(Term, Culprit).
found(Term, Culprit, [Index|Way]) :-
    parts(Term, Parts),
    nth0(Index, Parts, Part),
    found(Part, Culprit, Way).

found_around(Term, {_: Value}, Way) :-
    found(Term, Value, Inside),
    append(Way, [_], Inside).

parts(Items, Items) :- is_list(Items), !.
parts('Spelled'(_, _), []) :- !.
parts('Pair'(_, Left, Right, _), [Left, Right]) :- !.
parts('Dict'(_, Object), Members) :- !, object_members(Object, Members).
parts(Term, Arguments) :- compound(Term), compound_name_arguments(Term, _, Arguments).
