:- encoding(utf8).
:- use_module(library(plunit)).
:- use_module('../../prolog/planlog/language/arguments').
:- use_module('../../prolog/planlog/language/objects').
:- use_module('../../prolog/planlog/ops').
:- use_module('../../prolog/planlog/language/shapes').
:- use_module('../../prolog/planlog/language/sound').

:- begin_tests(sound).

% Values are drawn from the table of shapes, so that a new shape is tried too. About one part in twelve is wrong.
drawn(_, Value) :-
    maybe(0.08),
    !,
    ( maybe -> odd(Value) ; findall(Shape, shape(Shape, _), All), random_member(Other, All), drawn(Other, Value) ).
drawn(Shape, Value) :-
    shape(Shape, Definition),
    drawn_as(Definition, Value).

drawn_as(object(Required, Optional), Object) :-
    include([_]>>maybe(0.95), Required, Kept),
    include([_]>>maybe(0.3), Optional, Added),
    append(Required, Optional, All),
    ( maybe(0.05) -> random_member(Extra, ["literal":name, "expr":name|All]), More = [Extra|Added] ; More = Added ),
    append(Kept, More, Keys),
    random_permutation(Keys, Shuffled),
    maplist(drawn_member, Shuffled, Members),
    members_object(Members, Object).
drawn_as(choice(Shapes), Value) :- random_member(Shape, Shapes), drawn(Shape, Value).
drawn_as(list(Shape, _), Values) :- drawn_as(set(Shape), Values).
drawn_as(set(Shape), Values) :- random_between(0, 3, Count), length(Values, Count), maplist(drawn(Shape), Values).
drawn_as(tuple(Shapes), Values) :- maplist(drawn, Shapes, Values).
drawn_as(mapping(Shape), Object) :- drawn_as(object([], ["A":Shape, "expr":Shape, "A=":Shape, "A":Shape]), Object).
drawn_as(text(_), Text) :- random_member(Text, ["a", "", "a/b", "./a/", ".", "all", "head", "-a", "a b", "read"]).
drawn_as(words(Words), Word) :- random_member(Word, Words).
drawn_as(integer(_), Number) :- random_member(Number, [0, 1, 2, 'Spelled'(3, "3"), 'Spelled'(2.0, "2.0"), 'Late'("4")]).
drawn_as(seconds, Number) :- random_member(Number, [0, 1, 600, 'Spelled'(0.5, "0.5"), 'Spelled'(600.0, "600.0")]).
drawn_as(boolean, Truth) :- random_member(Truth, [true, false, 'Spelled'(true, "true"), 'Late'("false")]).
drawn_as(data, Value) :- odd(Value).

drawn_member(Key:Shape, Key:Value) :-
    drawn(Shape, Value).

odd(Value) :-
    random_member(Value,
                  [ "", "a\0\", "all", "a", null, true, -1, 7, [], {}, ["a"], {"argv": ["a"]}, {"literal": "a"},
                    {"expr": {"input": "x"}}, 'Late'("all"), 'Late'({"path": "a"}), 'Partial'("a"),
                    'Spelled'(null, "null"), 'Spelled'(huge, "1e999"), f("a")
                  ]).

outcome(Op, Outcome) :-
    once(drawn(Op, Written)),
    (   sound(Op, Written, Short)
    ->  once(phrase(arguments(Op, Written, Normal), Notes)),
        ( Normal-Notes == Short-[] -> Outcome = agreed ; Outcome = differs(Written, Short, Normal, Notes) )
    ;   Outcome = passed_on
    ).

test(what_is_recognised_is_what_the_full_check_gives, [forall(op_arity(Op, _)), Outcomes == [agreed, passed_on]]) :-
    set_random(seed(1)),
    setof(Outcome, Round^( between(1, 3000, Round), outcome(Op, Outcome) ), Outcomes).

:- end_tests(sound).
