:- module(planlog_objects, [object_members/2, members_object/2, object_value/3, value_at/3, picked/3, as_data/2]).
:- encoding(utf8).

/** <module> JSON objects as they come over the wire

An object is `{}` or `{Key: Value, ...}`. Its members are a list of Key:Value.
*/

%!  object_members(+Object, -Members:list) is semidet.

object_members({}, []).
object_members({Members}, List) :-
    listed(Members, List).

listed((Member, Members), [Member|List]) :-
    listed(Members, List).
listed(Key:Value, [Key:Value]).

%!  members_object(+Members:list, -Object) is det.

members_object([], {}).
members_object([Member|List], {Members}) :-
    joined(List, Member, Members).

joined([], Member, Member).
joined([Next|List], Member, (Member, Members)) :-
    joined(List, Next, Members).

%!  object_value(+Object, +Key:string, ?Value) is semidet.

object_value({Members}, Key, Value) :-
    member_value(Members, Key, Value).

member_value(Key:Value, Key, Value).
member_value((First:Found, Members), Key, Value) :-
    (   First == Key
    ->  Value = Found
    ;   member_value(Members, Key, Value)
    ).

%!  value_at(+Keys:list(string), +Object, -Value) is semidet.

value_at([], Value, Value).
value_at([Key|Keys], Object, Value) :-
    object_value(Object, Key, Inner),
    value_at(Keys, Inner, Value).

%!  picked(?Items:list, ?Item, ?Rest:list) is nondet.
%
%   This is select/3. library(lists) would add its load to every cold start.

picked([Item|Items], Item, Items).
picked([Other|Items], Item, [Other|Rest]) :-
    picked(Items, Item, Rest).

%!  as_data(+Term, -Data) is det.
%
%   An atom becomes text, Key:Value a pair, and any other compound term a list that starts with its name.

as_data(Term, Term) :- ( memberchk(Term, [[], {}, true, false]) ; string(Term) ; number(Term) ; Term = {_} ), !.
as_data(Key:Value, Pair) :- !, as_data([Key, Value], Pair).
as_data([Term|Terms], [Value|Values]) :- !, as_data(Term, Value), as_data(Terms, Values).
as_data(Atom, Text) :- atom(Atom), !, atom_string(Atom, Text).
as_data(Term, Values) :- Term =.. Terms, as_data(Terms, Values).
