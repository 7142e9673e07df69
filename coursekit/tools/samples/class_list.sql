-- A made-up class list.
CREATE TABLE students (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE completed (student_id INTEGER REFERENCES students, course TEXT);
INSERT INTO students VALUES (7, 'Noah'), (15, 'Amara'), (42, 'Maya'), (58, 'Kenji');
INSERT INTO completed VALUES
    (7, 'Introduction to Git'),
    (15, 'Describe Azure storage services'),
    (42, 'Describe cloud computing'),
    (42, 'Describe cloud service types');
