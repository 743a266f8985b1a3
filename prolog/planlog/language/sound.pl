:- module(planlog_sound, [sound/3]).
:- encoding(utf8).

/** <module> The short way for arguments that have no fault and no expression

The clauses of sound/3 are expanded from shapes.pl while this file loads. They refuse nothing: what they do not
recognise goes to arguments.pl, which has the last word and is loaded only then. A law holds that it agrees with
every answer that is given here.
*/

:- use_module(leaves).
:- use_module(objects).
:- use_module(shapes).

%!  sound(+Shape:atom, +Written, -Normal) is semidet.
%
%   Written has the Shape, and arguments//3 would give Normal and no note.

:- dynamic sound/3.

% Asserting takes half the time of term expansion, and every cold start pays for this.
expand :-
    forall(( shape(Shape, Definition), form(Definition, Shape, Written, Normal, Body) ),
           assertz((sound(Shape, Written, Normal) :- Body, !))),
    compile_predicates([sound/3]).

%   form(+Definition, +Shape, -Written, -Normal, -Body) is nondet.

form(object(Required, _), Shape, Written, Normal, (Body, Agrees)) :-
    shuffled(Required, Keys),
    members(Keys, Members, Fields, Body),
    members_object(Members, Written),
    members_object(Fields, Normal),
    agrees(Shape, Fields, Agrees).
form(object(Required, [Option|Options]), Shape, Written, Normal, Body) :-
    Body = with_options(Shape, Required, [Option|Options], Written, Normal).
form(object(Required, _), Shape, Text, {Key: Normal}, (string(Text), sound(Inner, Text, Normal))) :-
    shorthand(Shape, Key),
    memberchk(Key:Inner, Required).
form(choice(Shapes), _, Written, Normal, Body) :-
    picked(Shapes, Shape, _),
    shape(Shape, Definition),
    form(Definition, Shape, Written, Normal, Body).
form(list(Item, 1), _, Written, [First|Rest], (items(Written, Item, [First|Rest]), First \== "")).
form(set(Item), _, Written, Normal, (items(Written, Item, Items), sort(Items, Normal))).
form(tuple([First, Second]), Shape, [Left, Right], [From, To], (Body, Agrees)) :-
    Body = (sound(First, Left, From), sound(Second, Right, To)),
    agrees(Shape, [From, To], Agrees).
form(text(Rule), _, Text, Normal, (string(Text), checked_text(Rule, Text, ok(Normal)))).
form(words(Words), _, Word, Word, memberchk(Word, Words)).
form(Definition, _, Written, Normal, leaf(Definition, Written, ok(Normal))) :-
    memberchk(Definition, [integer(_), seconds, boolean]).

members([], [], [], true).
members([Key:Shape|Keys], [Key:Written|Members], [Key:Normal|Fields], (sound(Shape, Written, Normal), Body)) :-
    members(Keys, Members, Fields, Body).

agrees(Shape, Parts, Goal) :-
    ( \+ clause(conflict(Shape, _, _), _) -> Goal = true ; Goal = (\+ conflict(Shape, Parts, _)) ).

shuffled([], []).
shuffled(Items, [Item|Shuffled]) :-
    picked(Items, Item, Rest),
    shuffled(Rest, Shuffled).

items([], _, []).
items([Written|Items], Shape, [Normal|Normals]) :-
    sound(Shape, Written, Normal),
    items(Items, Shape, Normals).

with_options(Shape, Required, Optional, Written, Normal) :-
    object_members(Written, Members),
    fields(Members, Shape, Required, Optional, Fields),
    \+ conflict(Shape, Fields, _),
    members_object(Fields, Normal).

% A key is taken off its list when it is met, so none can come twice.
fields([], _, [], _, []).
fields([Key:Written|Members], Shape, Required, Optional, Fields) :-
    (   picked(Required, Key:Inner, Missing)
    ->  Unused = Optional
    ;   picked(Optional, Key:Inner, Unused)
    ->  Missing = Required
    ),
    Written \== null,
    sound(Inner, Written, Normal),
    ( key_default(Shape, Key, Normal) -> Fields = Rest ; Fields = [Key:Normal|Rest] ),
    fields(Members, Shape, Missing, Unused, Rest).

:- expand.
